// The class of the receiver chooses the method, whatever the type of the variable.
public class Overriding {
    static class Animal {
        String sound() { return "..."; }

        String speak() { return getClass().getSimpleName() + " says " + sound(); }
    }

    static class Dog extends Animal {
        @Override String sound() { return "woof"; }
    }

    static class Puppy extends Dog {}

    static class Cat extends Animal {
        @Override String sound() { return "meow"; }
    }

    public static void main(String[] args) {
        for (Animal animal : new Animal[] {new Animal(), new Dog(), new Puppy(), new Cat()}) {
            System.out.println(animal.speak());
        }
    }
}
