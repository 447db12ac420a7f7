from_npm github @octokit/openapi@24.0.0
