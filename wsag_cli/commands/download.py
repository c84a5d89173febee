def download() -> None:
    """Fetch and prepare the default models, for use without a network."""
    from wsag_cli.features.hub import pretrained
    from wsag_cli.features.recording import PICTURE_ENCODER, SPEECH_MODEL, TEXT_ENCODER
    from wsag_cli.features.speech import Transcriber

    for name in (TEXT_ENCODER, PICTURE_ENCODER, SPEECH_MODEL):
        size = sum(file.stat().st_size for file in pretrained(name).folder.iterdir())
        print(f"{name}: {size / 1e6:,.0f} MB")
    Transcriber(SPEECH_MODEL).prepare()
    print("Ready to work offline.")
