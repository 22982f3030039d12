"""The camera's test pattern and the pipeline, in NumPy."""

import argparse

import numpy as np


def pattern(count, width=320, height=240):
    frame, y, x = np.indices((count, height, width))
    return ((x + 3 * frame) ^ (4 * y)).astype(np.uint8)


def processed(frames):
    def windows(images):
        return np.lib.stride_tricks.sliding_window_view(images, (3, 3), axis=(1, 2))

    def filtered(images, weights):
        return (windows(images) * weights).sum(axis=(3, 4))

    def framed(images):
        return np.pad(images, ((0, 0), (1, 1), (1, 1)))

    smooth, slope = [1, 2, 1], [-1, 0, 1]
    levelled = np.clip((frames.astype(int) - 16) * 5 >> 2, 0, 255)
    neighbours = windows(levelled)[..., [0, 1, 1, 2], [1, 0, 2, 1]]
    despeckled = framed(np.clip(levelled[:, 1:-1, 1:-1], neighbours.min(axis=3), neighbours.max(axis=3)))
    blurred = framed(filtered(despeckled, np.outer(smooth, smooth)) >> 4)
    across, down = filtered(blurred, np.outer(smooth, slope)), filtered(blurred, np.outer(slope, smooth))
    return framed(np.minimum(abs(across) + abs(down), 255)).astype(np.uint8)


def display_hash(frames):
    value = 0
    for pixel in frames.tobytes():
        value = (value * 33 + pixel) % 2**32
    return value


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Writes frames of the camera's test pattern.")
    parser.add_argument("file", type=argparse.FileType("wb"))
    parser.add_argument("count", type=int)
    arguments = parser.parse_args()
    arguments.file.write(pattern(max(arguments.count, 0)).tobytes())
