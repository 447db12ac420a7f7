from_debian chromium chromium
from_debian firefox-esr firefox-esr
from_npm browser puppeteer-core@24 axe-core@4
from_npm github @octokit/openapi@24.0.0
