from hypothesis import given
from hypothesis import strategies as st

from agent.llm.tokens import estimate_tokens, excerpt


@given(st.text("ab Z9/.\n-备份", max_size=400), st.integers(8, 100))
def test_an_excerpt_fits_and_leaves_a_short_text_alone(text, tokens):
    shortened = excerpt(text, tokens)
    assert estimate_tokens(shortened) <= tokens
    assert (shortened == text) == (estimate_tokens(text) <= tokens)


def test_an_excerpt_keeps_the_start_and_the_end():
    assert excerpt(f"first {'filler ' * 300_000}last", 8) == "first filler […] filler last"
