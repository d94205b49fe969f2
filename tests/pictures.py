"""Reads PNG files with libpng, through Netpbm."""

import subprocess

import numpy as np


def picture(response):
    """The pixels of a response that must be a PNG: [H, W] if it is grey, else [H, W, channels]."""
    assert (response.status, response.headers["Content-Type"]) == (200, "image/png"), response.body[:2000]
    return pixels_of(response.body)


def pixels_of(png):
    pam = subprocess.run(["pngtopam", "-alphapam"], input=png, capture_output=True, check=True).stdout
    head, samples = pam.split(b"ENDHDR\n", 1)
    fields = dict(line.split() for line in head.decode().splitlines()[1:])
    assert fields["MAXVAL"] == "255"
    with_alpha = np.frombuffer(samples, np.uint8).reshape(int(fields["HEIGHT"]), int(fields["WIDTH"]), -1)
    colour_type = png[25]
    return {0: with_alpha[..., 0], 2: with_alpha[..., :3], 6: with_alpha}[colour_type]
