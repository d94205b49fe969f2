"""Defines whose values hold spaces, which drivers read in different ways."""

SOURCE = """
kernel void k(global T* y) {
  T four = 4, *p = &four;
  y[0] = -1;
  y[1] = VALUE;
}"""
VALUES = {
    "9 - 2": 7,
    " 9  - - 2 ": 11,
    "12 / 4 / 1": 3,
    "12 / *p": 3,
    "2 /* or 3 */ * 4": 8,
    "(four /= 2, four)": 2,
    "sizeof(unsigned char)": 1,
}


def check_spaced_defines(daemon):
    job = {"op": "kernel", "source": SOURCE, "global": 1, "args": {"y": {"out": 2}}, "rebuild": True}
    for value, expected in VALUES.items():
        done = daemon.run(**job, options=f'-DT="unsigned int" -DVALUE="{value}" -DEMPTY= -DBARE')
        assert done["outputs"]["y"]["data"] == [2**32 - 1, expected], value
    swept = daemon.run(**job, options="-D VALUE=5", sweep={"defines": {"T": ["unsigned short"]}})
    assert swept["outputs"]["y"]["data"] == [2**16 - 1, 5]
