from_npm prism @stoplight/prism-cli@5.14
