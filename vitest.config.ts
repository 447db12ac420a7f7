import { defineConfig } from 'vitest/config'
import project from './package.json' with { type: 'json' }

export default defineConfig({
  define: { TOOLSEAL_VERSION: JSON.stringify(project.version) },
  test: {
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          // No test's request may leave through the machine's own proxy.
          env: { HTTP_PROXY: '', HTTPS_PROXY: '', NO_PROXY: '', http_proxy: '', https_proxy: '', no_proxy: '' },
          include: ['test/**/*.test.ts'],
          exclude: ['test/interop/**'],
          testTimeout: 60_000,
          maxWorkers: '100%',
        },
      },
      {
        extends: true,
        test: {
          name: 'interop',
          include: ['test/interop/**/*.test.ts'],
          exclude: ['**/node_modules/**'],
          testTimeout: 300_000,
          hookTimeout: 300_000,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
})
