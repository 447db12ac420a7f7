from_npm export openai@6.49.0 @anthropic-ai/sdk@1.25.0 @google/genai@2.32.0 @modelcontextprotocol/sdk@1.32.3
