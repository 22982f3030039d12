import os

from testkit.board import power_up
from testkit.command import oclfpga


def test_the_loader_is_given_the_image_and_its_place(tmp_path):
    chip = power_up.compile_squares(tmp_path / "chip")
    assert oclfpga("flash", "--board", "ulx3s-85f", chip, "-o", tmp_path / "image").returncode == 0
    assert "has no [flash] table" in oclfpga("flash", "--board", "arty-a7-100", chip).stderr

    loader = tmp_path / "openFPGALoader"
    loader.write_text('#!/bin/sh\necho "$@" > "$0.arguments"\ncp "$7" "$0.image"\nexit $STATUS\n')
    loader.chmod(0o755)

    def flash(status):
        environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "STATUS": status}
        return oclfpga("flash", "--board", "ulx3s-85f", chip, env=environment)

    assert flash("0").stdout.endswith("to the flash, at 3 MiB.\n")
    assert (
        loader.with_suffix(".arguments")
        .read_text()
        .startswith("--board ulx3s --write-flash --verify --offset 3145728 ")
    )
    assert loader.with_suffix(".image").read_bytes() == (tmp_path / "image").read_bytes()
    assert "is the board plugged in" in flash("1").stderr
