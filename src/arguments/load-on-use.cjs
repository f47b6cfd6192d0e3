// CommonJS, because `require` is the one way to load a package synchronously on first use that works in Node and that
// bundlers follow too, as they must for workerd.
let validator;

exports.loadRe2 = () => require('re2js').RE2JS;
exports.loadValidator = () => (validator ??= require('@cfworker/json-schema'));
