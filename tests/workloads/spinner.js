// Spends a second in one function that the JIT compiles.
function mix(value) {
  for (let i = 0; i < 10000; i++)
    value = (Math.imul(value, 31) + (value >>> 7)) | 0;
  return value;
}

function drive() {
  let value = 1;
  for (let round = 0; round < 100000; round++)
    value = mix(value + round);
  return value;
}

console.log(drive());
