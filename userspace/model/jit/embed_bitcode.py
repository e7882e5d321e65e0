# SPDX-License-Identifier: MIT
"""Usage: embed_bitcode.py BITCODE OUTPUT.c"""
import sys
from pathlib import Path

data = Path(sys.argv[1]).read_bytes()
numbers = ",".join(map(str, data))
Path(sys.argv[2]).write_text(f"const unsigned char handlers_bitcode[] = {{{numbers}}};\n"
                             f"const unsigned handlers_bitcode_B = {len(data)};\n")
