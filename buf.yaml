version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    - COMMENT_SERVICE
    - COMMENT_RPC
  # Kapacity's jobs fix these names.
  ignore_only:
    PACKAGE_VERSION_SUFFIX: [proto/io/kapacitystack/metric/provider.proto]
    ENUM_VALUE_PREFIX: [proto/io/kapacitystack/metric/provider.proto]
    ENUM_ZERO_VALUE_SUFFIX: [proto/io/kapacitystack/metric/provider.proto]
breaking:
  use:
    - FILE
