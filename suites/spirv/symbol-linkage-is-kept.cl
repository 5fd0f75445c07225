// A definition is exported, a declaration is imported, and a static function is neither.
// MATRIX: spirv opt=O0
// EXPORTS: shown
// WAIVE: undefined elsewhere because the import is what this test is about
// UNSUPPORTED: device
// CHECK-SPV-NEVER: LinkageAttributes "hidden"

// CHECK-SPV-DAG: OpDecorate %shown LinkageAttributes "shown" Export
// CHECK-SPV-DAG: OpDecorate %elsewhere LinkageAttributes "elsewhere" Import
int elsewhere(int x);
static int hidden(int x) { return elsewhere(x); }
int shown(int x) { return hidden(x); }
