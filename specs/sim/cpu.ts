export function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
