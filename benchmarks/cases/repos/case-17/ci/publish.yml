publish:
  variants: [beta, release]
  steps:
    - build-bundle
    - upload-mapping-if-present
    - staged-rollout
