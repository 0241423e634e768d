import { defineConfig } from 'vite';

export default defineConfig({
  // embed.go puts each reply's nonce in place of this mark.
  html: { cspNonce: 'CSP_NONCE' },
  // The content security policy allows no data: URL, so nothing is inlined.
  build: {
    outDir: 'static/app',
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
    // Libraries mark their modules for server components, which the console does not use.
    rolldownOptions: { onLog: (level, log, print) => log.code === 'MODULE_LEVEL_DIRECTIVE' || print(level, log) },
  },
  server: { proxy: { '/v1': `http://${process.env.SIMPOLL_HTTP_LISTEN ?? '127.0.0.1:7701'}` } },
});
