from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from wsag_cli.commands import options
from wsag_cli.errors import WsagError


def evaluate(
    dataset: options.Dataset,
    model: Annotated[
        list[str] | None,
        Option(
            "--model",
            metavar="NAME|PATH",
            help="Repeat it to compare. The default is aligner.",
            autocompletion=options.model_names,
        ),
    ] = None,
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Score saved predictions, and only their videos.")
    ] = None,
    save_predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Save the predictions of the one model.")
    ] = None,
    format: Annotated[
        Literal["table", "markdown", "csv", "json"], Option(help="How to print the scores.")
    ] = "table",
    by_task: Annotated[bool, Option("--by-task", help="Add the scores of each task.")] = False,
    only_groundable: Annotated[
        bool, Option("--only-groundable", help="Rank only sentences that have true segments.")
    ] = False,
    simplify: options.Simplify = False,
    use: options.Use = "both",
    exact: options.Exact = False,
    encoding: options.Encoding = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
) -> None:
    """Score models or saved predictions on a dataset, beside a baseline that sees nothing."""
    from wsag_cli.commands.score_tables import print_scores
    from wsag_cli.datasets.reader import read_dataset, require_evidence
    from wsag_cli.evaluation.predictions import read_predictions, write_predictions
    from wsag_cli.evaluation.scoring import BLIND, predict_all, report, score_all, score_blind
    from wsag_cli.files import check_output
    from wsag_cli.grounder import load_model

    names = list(dict.fromkeys(model or ([] if predictions else ["aligner"])))
    if save_predictions:
        if len(names) != 1:
            raise WsagError("--save-predictions takes exactly one --model")
        check_output(save_predictions, [dataset, predictions, Path(names[0])])
    grounders = [
        load_model(name, device=device, cache=not no_cache, simplify=simplify, exact=exact)
        for name in names
    ]
    looks = any(each.model.recipe.reads for each in grounders)
    pairs = read_dataset(dataset, "test", require_evidence if looks else None)
    labelled = [pair for pair in pairs if pair.is_labelled]
    if not (labelled or save_predictions):
        raise WsagError(f'{dataset}: no sentence has "segments" to score against')

    predicted = {"predictions": read_predictions(predictions, pairs)} if predictions else {}
    chosen = [pair for pair in pairs if not predictions or pair.id in predicted["predictions"]]
    scored = [pair for pair in chosen if pair.is_labelled]
    if not (scored or save_predictions):
        raise WsagError(f"{predictions}: none of its videos is labelled")
    for grounder in grounders:
        predicted[grounder.name] = predict_all(
            grounder, chosen if save_predictions else scored, use
        )
    if save_predictions:
        write_predictions(save_predictions, predicted[names[0]])
    if scored:
        videos = {
            name: score_all(scored, each, only_groundable) for name, each in predicted.items()
        }
        videos.setdefault(BLIND, score_blind(scored, only_groundable))
        print_scores(
            {name: report(each, labelled, by_task) for name, each in videos.items()}, format
        )
