"""Words by which articles mark their parts, in the languages that we know them in."""

import re

_STEP = "step|étape|etape|schritt|paso|passo|etapa|stap|krok|шаг|步骤|ステップ"
STEP_MARK = re.compile(
    rf"(?:(?:{_STEP})\s*#?\d+(?:\s*[:.)：、–—-]+|\s+|$)|第[\d一二三四五六七八九十]+步[:：、，]?)\s*",
    re.IGNORECASE,
)
NUMBER_MARK = re.compile(r"\(?\d{1,3}(?:[.)]\s+|[.)](?=[^\W\d])|[、．）]\s*|\s*[:–-]\s+(?=\D))")


def _heading(*alternatives: str) -> re.Pattern[str]:
    """Match a heading made of these words, with an optional "for …" or "(…)" after them."""
    word = "(?:{})".format("|".join(alternatives))
    joint = r"(?:\s*(?:[,&/和与及]|and|et|und|y)\s*)+"
    tail = r"(?:\s+(?:for|pour|für|para|per)\s.*|\s*[(（].*)?"
    return re.compile(rf"\W*{word}(?:{joint}{word})*{tail}\W*", re.IGNORECASE)


_SUPPLIES = "ingredients?|tools?|equipment|materials?|supplies|parts|utensils|hardware"
_REMARKS = r"notes?|tips?|hints?|warnings?|cautions?|variations?"

NOT_STEPS = _heading(
    rf"(?:(?:required|necessary|optional|special|dry|wet|main|other|list of)\s+)?(?:{_SUPPLIES})"
    r"(?:\s+(?:list|needed|required|used))?",
    rf"(?:(?:recipe|cook['’]?s|chef['’]?s|pro|safety|additional|final|helpful)\s+)?(?:{_REMARKS})",
    r"(?:(?:what|things)\s+)?you(?:['’]ll| will)? need|shopping list|bill of materials|tricks",
    r"requirements|prerequisites|nutrition(?:al)?(?: facts| information)?|troubleshooting|faqs?",
    r"frequently asked questions|references|sources|see also|further reading|related(?: \w+)?",
    r"licen[cs]e|credits|contribut\w+|acknowledge?ments|comments|(?:table of )?contents",
    r"introduction|overview|summary|conclusion|about|next steps",
    r"ingrédients|matériel|outils|ustensiles|conseils?|astuces?|remarques?|prérequis",
    r"zutaten|werkzeuge?|tipps?|hinweise?|ingredientes|materiales|herramientas|consejos|notas",
    r"ingredienti|consigli|dicas|ингредиенты|советы|ingrediënten|benodigdheden|ingredienser",
    r"składniki|suroviny|ingredience|hozzávalók|sastojci|malzemeler|υλικά|재료|준비물",
    r"(?:必备|所需)?(?:原料|材料|食材|用料|工具|配料)|计算|附加内容|小贴士|注意事项|备注",
)
STEPS = _heading(
    r"(?:step[- ]by[- ]step\s+)?(?:cooking\s+)?(?:directions|instructions)|method|steps",
    r"procedure|preparation|how to make it",
    r"étapes|préparation|zubereitung|anleitung|instrucciones|pasos|preparación|procedimento",
    r"modo de preparo|приготовление|preparazione|bereiding(?:swijze)?|werkwijze",
    r"fremgangsmåde|fremgangsmåte|gör så här|przygotowanie|postup|elkészítés|priprema",
    r"yapılışı|hazırlanışı|εκτέλεση|操作|做法|步骤|作り方|만드는 법",
)
METHOD = re.compile(
    r"(?:method|option|alternative|variant|méthode|methode|variante|método|metodo|opción|方法|方案)"
    r"\s*(?:\d+|[a-e]\b|[一二三四五]|one|two|three|four)",
    re.IGNORECASE,
)
REMARK = re.compile(
    rf"\W*(?:(?:pro\s+)?(?:{_REMARKS})|n\.?b\.?|remarque|astuce|hinweis|nota|注意|备注"
    r"|(?:prep|cook|total)\w* time|servings|serves|yield)\s*[:：]",
    re.IGNORECASE,
)
