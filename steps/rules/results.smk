rule link_results:
    """Point a target's links in results/ at its artifacts and logs, and print its report."""
    input:
        manifests=recipe.get_result_manifests,
    output:
        marker=r"exp/targets/{target,\w+}.{serial,\d+}.linked",
    log:
        "exp/log/targets/{target}.{serial}.log",
    localrule: True
    params:
        python=PYTHON,
        links=recipe.format_links,
    shell:
        "{params.python} -m steps.link_results --target {wildcards.target} --links {params.links:q}"
        " --log {log:q} --marker {output.marker:q}"


rule list_artifacts:
    """List each artifact's date and size, and whether it is in use."""
    log:
        "exp/log/inventory/list_artifacts.log",
    localrule: True
    params:
        python=PYTHON,
    shell:
        "{params.python} -m steps.list_artifacts | tee {log:q}"


rule remove_unused:
    """Remove the artifacts that `list_artifacts` called unused, if they still are."""
    log:
        "exp/log/inventory/remove_unused.log",
    localrule: True
    params:
        python=PYTHON,
    shell:
        "{params.python} -m steps.remove_unused | tee {log:q}"
