# Copy this into .gitlab-ci.yml. The image must have polymut and all that your tests need.
.polymut:
  image: $POLYMUT_IMAGE
  variables:
    GIT_DEPTH: 0 # the merge base must be there

polymut-merge-request:
  extends: .polymut
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  cache:
    key: polymut-$CI_COMMIT_REF_SLUG
    paths: [.polymut/results.db]
    when: always
  script:
    - >-
      polymut run --since "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --fail-on-new-survivors
      --report gitlab=.polymut/code-quality.json --report junit=.polymut/junit.xml
  artifacts:
    when: always
    reports:
      codequality: .polymut/code-quality.json
      junit: .polymut/junit.xml

polymut-nightly-shard:
  extends: .polymut
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  parallel: 4
  cache:
    key: polymut-shard-$CI_NODE_INDEX
    paths: [.polymut/shard-$CI_NODE_INDEX/results.db]
    when: always
  script:
    - polymut run --shard auto --out ".polymut/shard-$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: [.polymut/shard-$CI_NODE_INDEX/report.json]

polymut-nightly:
  extends: .polymut
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always
  needs: [polymut-nightly-shard]
  script:
    - polymut merge .polymut/shard-*/report.json -o .polymut/report.json --report gitlab=.polymut/code-quality.json
  artifacts:
    when: always
    paths: [.polymut/report.json]
    reports:
      codequality: .polymut/code-quality.json
