// Writes a report of each entry point's public API to api/. With --check it fails where a report is stale.
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Extractor, ExtractorConfig } from '@microsoft/api-extractor';

const root = join(import.meta.dirname, '..');
const check = process.argv.includes('--check');
const { exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const silent = { default: { logLevel: 'none' } };

mkdirSync(join(root, 'api'), { recursive: true });
for (const [subpath, file] of Object.entries(exports).filter(([, target]) => target.endsWith('.js'))) {
  const declarations = join(root, file.replace(/\.js$/, '.d.ts'));
  const compilerOptions = { strict: true, module: 'nodenext', target: 'es2023', types: ['node'], skipLibCheck: true };
  const config = ExtractorConfig.prepare({
    packageJsonFullPath: join(root, 'package.json'),
    configObject: {
      projectFolder: root,
      mainEntryPointFilePath: declarations,
      newlineKind: 'lf',
      compiler: { overrideTsconfig: { compilerOptions, files: [declarations] }, skipLibCheck: true },
      apiReport: {
        enabled: true,
        // A type that an export mentions is as much a promise as the export itself.
        includeForgottenExports: true,
        reportFileName: subpath === '.' ? 'onrecord' : subpath.slice(2).replaceAll('/', '-'),
        reportFolder: join(root, 'api'),
        reportTempFolder: join(root, '.tmp', 'api'),
      },
      messages: { extractorMessageReporting: silent, tsdocMessageReporting: silent },
    },
  });
  const { succeeded, apiReportChanged } = Extractor.invoke(config, {
    localBuild: !check,
    messageCallback: (message) => {
      message.handled = message.logLevel !== 'error';
    },
  });
  if (check && apiReportChanged)
    console.error(`The API of ${subpath} has changed. If you meant that, run \`npm run api\`.`);
  if (!succeeded) process.exitCode = 1;
}
