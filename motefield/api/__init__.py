"""Every public name. Import them from `motefield`."""

from motefield.api.collection import *  # noqa: F403
from motefield.api.core import *  # noqa: F403
from motefield.api.files import *  # noqa: F403
from motefield.api.inspection import *  # noqa: F403
from motefield.api.localization import *  # noqa: F403
from motefield.api.networks import *  # noqa: F403
from motefield.api.studies import *  # noqa: F403
