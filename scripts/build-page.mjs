// Builds the viewer's page, from src/viewer/page/ to dist/viewer/assets/.
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'rolldown';

const root = join(import.meta.dirname, '..');
const page = join(root, 'src', 'viewer', 'page');
const assets = join(root, 'dist', 'viewer', 'assets');
const read = (...path) => readFileSync(join(...path), 'utf8');

await build({
  input: join(page, 'main.tsx'),
  platform: 'browser',
  tsconfig: join(page, 'tsconfig.json'),
  checks: { pluginTimings: false },
  output: {
    file: join(assets, 'page.js'),
    minify: true,
    postBanner: `/* Includes Preact.\n\n${read(root, 'node_modules', 'preact', 'LICENSE')}*/`,
  },
});

const styles = readdirSync(join(page, 'styles')).sort();
writeFileSync(join(assets, 'page.css'), styles.map((file) => read(page, 'styles', file)).join('\n'));
for (const file of ['index.html', 'icon.svg']) copyFileSync(join(page, file), join(assets, file));
