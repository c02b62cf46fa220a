"""peer.py FOLDER THREADS: the script that people write, which walks and asks zipfile for each file's end record."""
import os
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

folder, threads = sys.argv[1], int(sys.argv[2])
paths = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names if ".pt" in name)
with ThreadPoolExecutor(threads) as pool:
    print(list((pool.map if threads > 1 else map)(zipfile.is_zipfile, paths)).count(False))
