import sys

sys.path.insert(0, workflow.basedir)

from steps.corpus_rates import define_corpus_rates
from steps.rule_functions import ALL_CORES, PYTHON, Recipe, scale_memory, scale_runtime
from steps.targets import define_experiment


configfile: f"{workflow.basedir}/config/config.yaml"


# A rule writes exp/<stage>/{key}/, where {key} is NAME-HASH. The hash identifies the job's
# settings and inputs, which these functions look up.
recipe = Recipe(config)
request_results = recipe.request_results
get_input = recipe.get_input
format_options = recipe.format_options


wildcard_constraints:
    key="[^/]+",


onstart:
    recipe.start_run()


rule all:
    """Score the broad-class system on `targets.all.corpora`. The default target."""
    input:
        request_results("all", define_experiment),


rule train_broadclass:
    """Train the broad-class GMM-HMMs, and count the tokens of the paper's Table I."""
    input:
        request_results("train_broadclass", define_experiment),


rule train_monophone:
    """Train the monophone GMM-HMMs."""
    input:
        request_results("train_monophone", define_experiment),


rule train_hybrid:
    """Train the network. It needs PyTorch."""
    input:
        request_results("train_hybrid", define_experiment),


rule train_encoder:
    """Train a head over a pretrained encoder. It needs the `large` extra."""
    input:
        request_results("train_encoder", define_experiment),


rule sweep:
    """List errors by grammar scale on held-out training speakers. It replaces no model."""
    input:
        request_results("sweep", define_experiment),


rule score_timit:
    """Score on TIMIT: the paper's Tables II and III."""
    input:
        request_results("score_timit", define_experiment),


rule score_switchboard:
    """Score on Switchboard: the paper's Table IV."""
    input:
        request_results("score_switchboard", define_experiment),


rule score_accented:
    """Score rates on accented English, by first language and accent level."""
    input:
        request_results("score_accented", define_experiment),


rule score_mandarin:
    """Score rates on Mandarin."""
    input:
        request_results("score_mandarin", define_experiment),


rule compare:
    """Compare the runs in `targets.compare` on the same corpora."""
    input:
        request_results("compare", define_experiment),


rule estimate_corpus:
    """Estimate rates for a whole corpus, in shards."""
    input:
        request_results("estimate_corpus", define_corpus_rates),


include: "steps/rules/data.smk"
include: "steps/rules/align.smk"
include: "steps/rules/features.smk"
include: "steps/rules/train.smk"
include: "steps/rules/decode.smk"
include: "steps/rules/score.smk"
include: "steps/rules/siegler.smk"
include: "steps/rules/estimate.smk"
include: "steps/rules/results.smk"
