version: v2
modules:
  - path: api/proto
  # Printed from the Go modules by tools/protoimports, so that no registry is needed.
  - path: api/imports
lint:
  use: [STANDARD]
  # A resource is its own request and reply, which keeps REST bodies flat.
  except:
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_REQUEST_STANDARD_NAME
    - RPC_RESPONSE_STANDARD_NAME
  ignore: [api/imports]
breaking:
  use: [FILE]
  ignore: [api/imports]
