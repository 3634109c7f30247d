"""Download a tar archive, check its MD5 and extract it."""

from speakrate.corpus.download import download_archive, extract_archive
from steps.runner import Counts, Job, run_step


def download_corpus(job: Job, *, url: str, md5: str) -> Counts:
    archive = job.work / "archive.part"
    download_archive(url, archive, md5)
    extract_archive(archive, job.output, url)
    return {"url": url, "bytes": archive.stat().st_size}


if __name__ == "__main__":
    run_step(download_corpus)
