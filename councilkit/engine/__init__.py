"""All that a run does, whoever asks: plan it, hold it to the limits, carry it out and file it."""
