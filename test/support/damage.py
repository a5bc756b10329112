"""Files with bytes changed or the end cut off."""

from hypothesis import strategies as st


@st.composite
def damaged(draw, whole, most_changes):
    places, data = st.integers(0, len(whole) - 1), bytearray(whole)
    for index, value in draw(
        st.dictionaries(places, st.integers(0, 255), max_size=most_changes)
    ).items():
        data[index] = value
    return bytes(data[: draw(st.none() | places)])
