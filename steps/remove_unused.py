"""Remove the artifacts that the last listing called unused. Without a listing, only list them."""

from steps.inventory import LISTING, remove_listed_artifacts, write_listing

if __name__ == "__main__":
    print(remove_listed_artifacts() if LISTING.exists() else write_listing())
