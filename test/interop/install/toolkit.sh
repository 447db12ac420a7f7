from_npm langchain langchain@1.6.7 @langchain/core@1.5.1
from_npm github @octokit/openapi@24.0.0
