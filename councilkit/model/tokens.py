"""How many tokens a text will be."""

IMAGE_TOKENS = 3000  # providers scale images down, to between about 1,000 and 4,800 tokens


def tokens(text: str) -> int:
    """A cautious guess: current tokenizers come near three bytes a token."""
    return -(-len(text.encode(errors="replace")) // 3)
