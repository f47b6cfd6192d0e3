// This file is CommonJS so that it can load re2js lazily and synchronously. Only `require` does that both in Node and
// through a bundler, which workerd needs.
exports.loadRe2 = () => require('re2js').RE2JS;
