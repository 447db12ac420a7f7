from_conda gitea gitea
