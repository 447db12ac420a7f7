from_npm package publint@0.3 @arethetypeswrong/cli@0.18
