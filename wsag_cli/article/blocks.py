"""What every article format is read into before its steps are found."""

from dataclasses import dataclass, field


@dataclass
class Heading:
    level: int
    text: str


@dataclass
class Paragraph:
    lines: list[str]


@dataclass
class ListItem:
    numbered: bool
    blocks: list["Block"] = field(default_factory=list)


Block = Heading | Paragraph | ListItem

LABEL_LEVEL = 7  # A line such as "For the sauce:" is a heading below all six real levels.
