import logo from './logo.svg';

export function Brand() {
  return (
    <span className="brand">
      <img src={logo} alt="" width={26} height={26} />
      simpoll
    </span>
  );
}
