"""Fetch numbered pages from a server that turns callers away when it is busy. Hearth chooses how many at once.

Usage: collector.py URL PAGES FOLDER
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

from agent import job

TOO_MANY_REQUESTS = 429
ATTEMPTS = 10


def fetch(url: str, destination: Path) -> int:
    """Returns how often the server turned it away."""
    for refusals in range(ATTEMPTS):
        try:
            with urlopen(url, timeout=60) as response:
                destination.write_bytes(response.read())
            return refusals
        except HTTPError as error:
            if error.code != TOO_MANY_REQUESTS:
                raise
            time.sleep(0.02 * 2**refusals)
    sys.exit(f"{url}: still refused after {ATTEMPTS} attempts")


def main(url: str, pages: int, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    concurrency = int(job.param("concurrency", default="4"))
    with ThreadPoolExecutor(concurrency) as pool:
        refusals = sum(pool.map(lambda page: fetch(f"{url}?page={page}", folder / f"{page}.json"), range(pages)))
    job.metric("refusals", refusals)
    print(f"Fetched {pages} pages, {concurrency} at a time, and was refused {refusals} times")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
