from_conda go go-nocgo
from_npm differential express@5 express4@npm:express@4 multer@2 cookie-parser@1 \
  fastify@5 @fastify/cookie@11 @fastify/formbody@8 @fastify/multipart@9
GOTOOLCHAIN=local GOFLAGS=-mod=mod GOPROXY=off CGO_ENABLED=0 GOCACHE="$INTEROP_DIR/go/cache" \
  "$INTEROP_DIR/go/bin/go" build -C test/interop/differential -o "$INTEROP_DIR/differential/go-server" .
