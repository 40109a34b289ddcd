// Names that are hard to type: overloads, operators, templates and symbol versions.
#define KEEP __attribute__((noinline, used))

volatile long sink;

namespace ns
{
KEEP int f(int a)
{
	return sink += a;
}
KEEP int f(const char *text, double scale)
{
	return sink += text[0] * scale;
}
KEEP int f(int &a)
{
	return sink -= a;
}
KEEP int f(int *a)
{
	return sink ^= *a;
}

template <typename T> KEEP T halve(T value)
{
	return value / 2 + sink;
}
template unsigned long halve(unsigned long);
template int halve(int);

struct base {
	long inherited;
};

struct box : base {
	int size;
	box();
	~box();
	int get() const;
	int get();
	box &operator+=(const box &other);
	bool operator<(const box &other) const;
	int operator()(int a);
	int operator[](int a);
	operator bool() const;
};

box::box()
{
	sink = 1;
}
box::~box()
{
	sink = 2;
}
int box::get() const
{
	return size + sink;
}
int box::get()
{
	return size - sink;
}
box &box::operator+=(const box &other)
{
	size += other.size;
	return *this;
}
bool box::operator<(const box &other) const
{
	return size < other.size;
}
int box::operator()(int a)
{
	return a * size;
}
int box::operator[](int a)
{
	return a | size;
}
box::operator bool() const
{
	return size > 7;
}
} // namespace ns

namespace
{
KEEP int hidden(int a)
{
	return sink *= a;
}
} // namespace

extern "C" {
KEEP int new_g(int a)
{
	return sink += 2 * a;
}
KEEP int old_g(int a)
{
	return sink += 3 * a;
}
}
__asm__(".symver new_g, g@@V1");
__asm__(".symver old_g, g@V0");
