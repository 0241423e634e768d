version: v2
clean: true
inputs:
  - directory: api/proto
plugins:
  - local: [go, tool, protoc-gen-go]
    out: api/gen
    opt: paths=source_relative
  - local: [go, tool, protoc-gen-go-grpc]
    out: api/gen
    opt: [paths=source_relative, require_unimplemented_servers=false]
  - local: [go, tool, protoc-gen-grpc-gateway]
    out: api/gen
    opt: paths=source_relative
  # tools/openapi turns this document into OpenAPI 3.
  - local: [go, tool, protoc-gen-openapiv2]
    out: api/gen
    strategy: all
    opt: [allow_merge=true, merge_file_name=simpoll, json_names_for_fields=false, openapi_naming_strategy=simple, simple_operation_ids=true]
