"""Tells `scripts/run` whether the settings come down to an embedded model, before it installs the runtime for one."""

import os

from core.models.roster import configured_model, is_embedded
from core.settings import ModelSettings
from moot import configuration
from moot.home import Home

if __name__ == "__main__":
    loaded = configuration.load(Home.find().settings, os.environ, configuration.Schema([ModelSettings]))
    settings = loaded.settings[ModelSettings]
    model = configured_model(settings, os.environ)
    print("yes" if model is None or any(map(is_embedded, (model, *settings.fallbacks))) else "no")
