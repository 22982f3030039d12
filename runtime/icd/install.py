"""Making ICD loaders find the platform."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

from oclfpga.runtime.icd import shim
from oclfpga.runtime.settings import Settings

ENTRY = "oclfpga.icd"
LIBRARY = "liboclfpga.so"
SYSTEM_VENDORS = Path("/etc/OpenCL/vendors")


def pyopencl_vendors() -> Path:
    """The folder that this environment's PyOpenCL reads, if it is the wheel with its own loader."""
    spec = find_spec("pyopencl")
    folder = Path(spec.origin).with_name(".libs") if spec and spec.origin else None
    return folder if folder and folder.is_dir() else SYSTEM_VENDORS


def install(vendors: Path) -> Path:
    """Installs the loader's entry, with the library beside it, where clearing the cache leaves it alone."""
    vendors = vendors.resolve()
    vendors.mkdir(parents=True, exist_ok=True)
    (vendors / LIBRARY).unlink(missing_ok=True)  # a running program may have it mapped
    shutil.copy(shim.library(), vendors / LIBRARY)
    (vendors / ENTRY).write_bytes(os.fsencode(vendors / LIBRARY) + b"\n")
    return vendors / ENTRY


def uninstall(vendors: Path) -> bool:
    """Removes the loader's entry and the library, and says whether either was there."""
    installed = [path for path in (vendors / ENTRY, vendors / LIBRARY) if path.exists()]
    for path in installed:
        path.unlink()
    return bool(installed)


def _without_colons(file: Path) -> str:
    """Names a file without a colon, which would split a loader's list. A substitute lasts as long as this process."""
    if ":" not in str(file):
        return str(file)
    descriptor = os.open(file, os.O_RDONLY)
    os.set_inheritable(descriptor, True)
    return f"/proc/{os.getpid()}/fd/{descriptor}"


def sole_device_environment(settings: Settings) -> dict[str, str]:
    """An environment in which a program sees the chosen devices and no others."""
    return {
        # Builds are cached anyway, and a program from PyOpenCL's cache would come without its source.
        "PYOPENCL_NO_CACHE": "1",
        **{name: value for name, value in os.environ.items() if name != "PYOPENCL_TEST"},  # it would outrank ours
        **settings.to_environment(),
        "OCL_ICD_VENDORS": str(shim.library()),  # with a folder, PyOpenCL would add the platforms in its own
        "OCL_ICD_FILENAMES": _without_colons(shim.khronos_library()),
        "PYOPENCL_CTX": "oclfpga",  # so that `create_some_context` asks nothing
    }
