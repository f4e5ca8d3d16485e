name: Deploy
# A push deploys staging. Production takes a person: run this workflow by hand, which works on every GitHub plan.
on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

# One run at a time, and never cancelled halfway through a stack update.
concurrency:
  group: deploy
  cancel-in-progress: false

jobs:
  test:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: make test

  staging:
    needs: test
    uses: ./.github/workflows/deploy-environment.yml
    permissions:
      contents: read
      id-token: write
    with:
      environment: staging
      role: AWS_DEPLOY_ROLE_STAGING

  production:
    if: github.event_name == 'workflow_dispatch'
    needs: staging
    uses: ./.github/workflows/deploy-environment.yml
    permissions:
      contents: read
      id-token: write
    with:
      environment: production
      role: AWS_DEPLOY_ROLE_PRODUCTION
