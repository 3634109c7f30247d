"""List the artifacts in `exp/`. `remove_unused` removes only those that this calls unused."""

from steps.inventory import write_listing

if __name__ == "__main__":
    print(write_listing())
