component(protocol PUBLIC util)
