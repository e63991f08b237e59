// Methods of an instance and of a class.
#include <objc/Object.h>

@interface Counter : Object
@end

@implementation Counter
- (long)add:(long)a times:(long)b
{
	return a * b;
}

+ (long)limit
{
	return 7;
}
@end

int main(void)
{
	return 0;
}
