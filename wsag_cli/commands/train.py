from pathlib import Path
from typing import Annotated

from typer import Option

from wsag_cli.commands import options
from wsag_cli.errors import WsagError


def train(
    dataset: options.Dataset,
    output: Annotated[
        Path, Option("--output", "-o", metavar="CHECKPOINT", help="The .safetensors file to write.")
    ],
    model: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Start anew: aligner (the default), dualmil, mvtcl, mil, mil-xe, wstan "
            "or two-stage.",
        ),
    ] = None,
    init: Annotated[
        str | None, Option(metavar="NAME|PATH", help="Fine-tune a shipped model or a checkpoint.")
    ] = None,
    dev: Annotated[
        Path | None, Option(metavar="DATASET", help="Keep the checkpoint that scores best on this.")
    ] = None,
    epochs: Annotated[
        int | None, Option(min=1, metavar="N", help="Passes over the dataset.")
    ] = None,
    setting: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="NAME=VALUE", help="Change a setting of the model. May be repeated."
        ),
    ] = None,
    text_encoder: Annotated[
        str | None,
        Option(
            metavar="glove:FILE|NAME",
            help="A Hugging Face encoder, or GloVe for the papers' models.",
        ),
    ] = None,
    encoder: options.Encoder = None,
    stills: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Captioned stills, to stand in for the picture of videos without one.",
        ),
    ] = None,
    simplify: options.Simplify = False,
    use: options.Use = "both",
    seed: Annotated[
        int, Option(min=0, metavar="N", help="The same seed gives the same model.")
    ] = 0,
    encoding: options.Encoding = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
) -> None:
    """Train a model, with or without time labels. Run it again to resume after a stop."""
    from wsag_cli.datasets.reader import read_dataset, require_evidence
    from wsag_cli.files import check_output

    if model and init:
        raise WsagError("--model starts anew and --init fine-tunes; give only one of them")
    if unpaired := [each for each in setting or [] if "=" not in each]:
        raise WsagError(f"--set takes NAME=VALUE, not {unpaired[0]!r}")
    changes = dict(each.split("=", 1) for each in setting or [])
    pairs = read_dataset(dataset, "train", require_evidence)
    dev_pairs = (
        [p for p in read_dataset(dev, "test", require_evidence) if p.is_labelled] if dev else []
    )
    if dev and not any(any(pair.labels) for pair in dev_pairs):
        raise WsagError(f'{dev}: no sentence has "segments" to score against')
    files = [file for pair in (*pairs, *dev_pairs) for file in pair.files]
    check_output(output, [dataset, dev, stills, Path(init) if init else None, *files])

    from wsag_cli.training.job import Job

    changes |= {"epochs": str(epochs)} if epochs else {}
    job = Job(
        pairs,
        output,
        dev_pairs,
        model,
        init,
        changes,
        encoder,
        text_encoder,
        stills,
        use,
        seed,
        device,
        not no_cache,
        simplify,
    )
    for report in job.run():
        line = f"epoch {report['epoch']}: loss {report['loss']:.3f}"
        if "dev" in report:
            line += ", dev R@1 at IoU 0.5 {R@1:.1f}, mIoU {mIoU:.1f}".format_map(report["dev"])
        print(line + (f", saved {output}" if "saved" in report else ""), flush=True)
