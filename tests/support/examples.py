def examples(better, worse, same, slice=""):
    """So many pass/fail examples of each outcome, on the metric `accuracy`."""
    outcomes = [(1, 0)] * better + [(0, 1)] * worse + [(1, 1)] * same
    return [
        {
            "id": f"{slice or 'example'}-{number}",
            "candidate": {"accuracy": ours},
            "champion": {"accuracy": theirs},
            "slice": slice,
        }
        for number, (ours, theirs) in enumerate(outcomes)
    ]
