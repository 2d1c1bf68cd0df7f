#!/bin/sh
# Snakemake installs a pin file in place of the whole YAML file, so it would skip a pip section.
python -m pip install --no-deps hidimstat==0.4.0 jlc-choldate==0.4 knockpy==1.3.5 \
    lassonet==0.0.22 pyHSICLasso==1.4.2
