# What config.yaml may hold; that file explains each key.
$schema: https://json-schema.org/draft/2020-12/schema
$ref: "#/$defs/system"
properties:
  lexicon: &optional_string {type: [string, "null"]}
  aligner_model: {type: string}
  corpora:
    type: object
    propertyNames: &name {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]*$"}
    additionalProperties:
      type: object
      required: [format]
      properties:
        format: {type: string}
        path: {type: [string, "null"]}
        download:
          type: [object, "null"]
          required: [url, md5]
          properties:
            url: {type: string, pattern: "^https?://"}
            md5: {type: string, pattern: "^[0-9a-f]{32}$"}
        options: {type: object}
        alignments: {type: [string, "null"]}
        language: *optional_string
        lexicon: *optional_string
        aligner_model: *optional_string
        force_vowels: {type: boolean}
        filled_pauses: {type: array, items: {type: string}}
        held_out: {type: number, minimum: 0, maximum: 0.5}
        reference: {enum: [own, aligned]}
        weight: &positive {type: number, exclusiveMinimum: 0}
        note: {type: string}
  runs:
    type: object
    propertyNames: *name
    additionalProperties:
      $ref: "#/$defs/system"
      properties:
        model: {type: string}
  estimate_corpus:
    type: object
    properties:
      path: {type: string}
      shard_megabytes: *positive
      nuclei: {type: boolean}
      model: {type: string}
      min_pause: {type: number, minimum: 0}
      window: &seconds {type: [number, "null"], minimum: 0.05}
      step: *seconds
      allow_commands: {type: boolean}
  rate_metrics:
    type: object
    properties:
      corpus: {type: string}
      minutes: &minutes {type: [number, "null"], exclusiveMinimum: 0}
      hypotheses: {type: object, additionalProperties: {type: string}}
  fast_speech:
    type: object
    properties:
      adapt: &part
        type: object
        properties: {corpus: {type: string}, fast: *minutes, normal: *minutes}
      tune: *part
      test: *part
  rescore_by_rate:
    type: object
    properties:
      tune: &sample
        type: object
        properties: {corpus: {type: string}, words: {type: integer, minimum: 1}}
      test: *sample
  targets:
    type: object
    properties:
      all: &target
        type: object
        properties:
          runs: &names {type: array, items: {type: string}, minItems: 1, uniqueItems: true}
          corpora: *names
          if_trained: &any_names {type: array, items: {type: string}, uniqueItems: true}
          by_phone: *any_names
          otherwise: *any_names
      sweep: *target
      score_timit: *target
      score_switchboard: *target
      score_accented: *target
      score_mandarin: *target
      compare: *target
$defs:
  system:
    type: object
    properties:
      system: {enum: [gmm, hybrid, encoder]}
      train: *names
      classes: {type: string}
      plp:
        type: object
        properties:
          rates: {type: array, items: {enum: [8000, 16000]}, minItems: 1, uniqueItems: true}
          normalise_variance: {type: boolean}
      gmm:
        type: object
        properties:
          states: {type: integer, minimum: 1, maximum: 8}
          mixtures: {type: integer, minimum: 1, maximum: 1024}
          method: {enum: [baum-welch, viterbi]}
          passes_per_split: &count {type: integer, minimum: 1}
          final_passes: *count
          slack: {type: integer, minimum: 0, maximum: 100}
          variance_floor: *positive
          least_frames: {type: number, minimum: 2}
      network:
        type: object
        properties:
          steps: *count
          batch: *count
          learning_rate: *positive
          seed: {type: integer, minimum: 0}
          augmented_share: {type: number, minimum: 0, maximum: 1}
          finishing_steps: {type: integer, minimum: 0}
          finishing_rate: *positive
          realign: {type: array, items: *count}
          channels: {type: integer, minimum: 1, maximum: 4096}
          before: &dilations {type: array, items: {type: integer, minimum: 1, maximum: 1000}}
          coarse: *dilations
          after: *dilations
          deep: *dilations
          widening: {type: number, minimum: 0, maximum: 1}
          obstruents: *any_names
          weak_vowels: *any_names
          nasals: *any_names
          sounds: *names
          rooms: *any_names
          initial_model: *optional_string
      encoder:
        type: object
        properties:
          source: {type: string}
          layers:
            type: array
            items: {type: integer, minimum: 1, maximum: 64}
            minItems: 1
            uniqueItems: true
          minutes: *positive
          augmented_share: {type: number, minimum: 0, maximum: 1}
          steps: *count
          batch: *count
          learning_rate: *positive
          seed: {type: integer, minimum: 0}
      decode:
        type: object
        properties:
          grammar_scale:
            anyOf: [{const: auto}, &scale {type: number, minimum: 0, maximum: 16}]
          sweep: {type: array, items: *scale, minItems: 1}
          vowel_bonus: {type: number, minimum: -10, maximum: 10}
          lattice_beam: {type: number, minimum: 0, maximum: 30}
          write_slf: {type: boolean}
